from ._edges import edges as edges
from ._explain import explain as explain
from ._graph import graph as graph
from ._markov_blanket import markov_blanket as markov_blanket
from ._modules import modules as modules
from ._table import table as table

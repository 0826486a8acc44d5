from ._filter_candidates import filter_candidates as filter_candidates
from ._gene_stats import gene_stats as gene_stats

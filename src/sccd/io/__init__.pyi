from ._read_cohort import read_cohort as read_cohort
from ._write_network import write_network as write_network

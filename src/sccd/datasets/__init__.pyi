from ._simulate_counts import simulate_counts as simulate_counts
from ._simulate_mixed import simulate_factors as simulate_factors
from ._simulate_mixed import simulate_mixed as simulate_mixed
from ._simulate_sem import simulate_sem as simulate_sem
from ._simulate_tumours import simulate_tumours as simulate_tumours

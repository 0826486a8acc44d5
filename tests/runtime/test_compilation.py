import numba

from sccd._runtime import compilation


def test_other_packages_can_compile_generated_functions():
    listener = compilation._Announcer()

    def double(x):
        return 2 * x

    double.__module__ = None
    with numba.core.event.install_listener("numba:compile", listener):
        assert numba.njit(double)(2) == 4
    assert not listener.announced

from tests.formats.samples import read_all, reads_back_unchanged


def read_one(source):
    (trace,), problems = read_all(source)
    assert not problems
    assert reads_back_unchanged([trace])
    return trace

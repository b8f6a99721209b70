"""Shapes that change from run to run."""

import numpy as np
import pytest
from harness import Graph, assert_close, on_cpu, on_provider


def pooled_sentences():
    """Positions from the shape, a softmax over the words, and their mean."""
    g = Graph()
    x = g.input(g.floats(2, 5, 8), ["batch", "words", 8])
    words = g("Gather", g("Shape", x), np.int64(1))
    positions = g("Gather", g.floats(40, 8), g("Range", np.int64(0), words, np.int64(1)))
    weights = g("Softmax", g("MatMul", g("Add", x, positions), g.floats(8, 8)), axis=1)
    return g, x, g.model(g("ReduceMean", g("Mul", weights, x), np.int64([1])), weights)


def test_shapes_prepared_at_load_need_no_kernel_later(driver):
    g, x, model = pooled_sentences()
    ours, theirs = (
        on_provider(model, Shapes="batch=1,words=7;batch=2..4,words=2..30", Poison=1),
        on_cpu(model),
    )
    driver.reset_counts()
    for batch, words in [(1, 7), (2, 2), (4, 32), (3, 17)]:
        feeds = {x: g.floats(batch, words, 8)}
        assert_close(ours.run(None, feeds), theirs.run(None, feeds))
    assert driver.calls(b"clCreateKernel") == 0


def test_a_bad_list_of_shapes_is_an_error():
    with pytest.raises(Exception, match='the option Shapes has "words=many"'):
        on_provider(pooled_sentences()[2], Shapes="batch=1,words=many")


def test_sizes_pass_through_strides_and_come_back_in_the_next_session(driver, tmp_path):
    g = Graph()
    x = g.input(g.floats(1, 3, 9, 9), [1, 3, "height", "width"])
    y = g("Conv", x, g.floats(4, 3, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER")
    model = g.model(g("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1))
    theirs = on_cpu(model)

    def kernels_made_for(session, sizes):
        driver.reset_counts()
        for size in sizes:
            feeds = {x: g.floats(1, 3, *size)}
            assert_close(session.run(None, feeds), theirs.run(None, feeds))
        return driver.calls(b"clCreateKernel")

    first, later = [(9, 9), (20, 13)], [(11, 30), (32, 10), (17, 18), (14, 23)]
    ours = on_provider(model, CacheDir=tmp_path, Poison=1)
    assert kernels_made_for(ours, first) > 0
    assert kernels_made_for(ours, later) == 0
    assert kernels_made_for(on_provider(model, CacheDir=tmp_path), first + later) == 0


def test_the_log_names_an_operator_that_fits_no_class(capfd):
    g = Graph()
    x = g.input(g.floats(100), ["n"])
    # No neighbour of a length divides as it does.
    model = g.model(g("Reshape", g("Concat", x, g.floats(1), axis=0), np.int64([-1, 101])))
    ours = on_provider(model)
    for length in (100, 201):
        feeds = {x: g.floats(length)}
        assert_close(ours.run(None, feeds), on_cpu(model).run(None, feeds))
    assert "compiled for each new shape: Reshape" in capfd.readouterr().err

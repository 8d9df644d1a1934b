from retrofit_watch.system import errorlog


def test_the_log_is_masked_and_bounded(home):
    for number in range(700):
        errorlog.write(str(home.data), "stop", ValueError(f"{number} TOKEN=hunter2 {'x ' * 90}"))
    assert len(home.errors().encode()) <= errorlog.MAX_BYTES
    assert "hunter2" not in home.errors()
    assert "ValueError: 699 " in home.errors().splitlines()[-1]

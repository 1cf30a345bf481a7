"""Jobs give way to the deliveries that are being stored, but not for ever."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.jobs.intake import Intake


def test_a_job_waits_for_the_last_delivery():
    intake = Intake()
    with ThreadPoolExecutor(1) as pool:
        with intake.storing():
            with intake.storing():
                job = pool.submit(intake.wait_for_a_lull, 60)
            assert not intake.wait_for_a_lull(0.01)
            assert not job.done()
        assert job.result(30)


def test_a_delivery_that_fails_holds_no_job_back():
    intake = Intake()
    with pytest.raises(OSError), intake.storing():
        raise OSError("the disk is full")
    assert intake.wait_for_a_lull(0)

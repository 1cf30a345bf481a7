import os
import subprocess
import sys

from bot.base.scratch import remove_abandoned

_HOLDING = "from bot.base.scratch import scratch_folder; kept = scratch_folder(); print(flush=True); input()"


def test_only_a_dead_processs_folder_is_cleared_away(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", _HOLDING], **pipes) as process:
        process.stdout.readline()
        [folder] = tmp_path.iterdir()
        os.utime(folder, (0, 0))
        remove_abandoned(tmp_path)
        assert folder.exists()
        process.kill()
    remove_abandoned(tmp_path)
    assert not folder.exists()

import walkthrough
from support import GpuCase, needs


class Walkthrough(GpuCase):
    @needs("nvcc", "make", "cmake")
    def test_every_command_works(self):
        walkthrough.write_files(self)
        printed = [self.execute("sh", "-c", command).stdout for command in walkthrough.COMMANDS]
        self.assertEqual([text.splitlines()[-1] for text in printed[-2:]], ["3", "3"])

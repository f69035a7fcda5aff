from pathlib import Path

from ..support import Project


class Examples(Project):
    def test_each_runs_with_no_key(self):
        examples = list((Path(__file__).parents[2] / "examples").glob("*.py"))
        self.assertEqual(len(examples), 3)
        for example in examples:
            with self.subTest(example.name):
                self.assertEqual(self.script(example.read_text()), "Would run: make release\nShipped.")

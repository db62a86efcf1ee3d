"""unittest's results test by test, and what a failure's message tells."""

import pytest

from tests.sandbox.projects import Project, outcomes

pytestmark = pytest.mark.docker

FILES = {
    "shop.py": "def total(prices):\n    return sum(prices) / len(prices)\n",
    "tests/test_broken.py": "import unittest\nimport absent",
    "tests/test_shop.py": """\
        import unittest, shop

        class Shop(unittest.TestCase):
            def test_passes(self): pass
            def test_fails(self):
                self.assertEqual(shop.total([2]), 3)
            def test_raises(self):
                print("about to divide")
                shop.total([])
            def test_subtests(self):
                for number in range(2):
                    with self.subTest(number): self.assertTrue(number)
            @unittest.skip("not today")
            def test_skips(self): pass
            @unittest.expectedFailure
            def test_known(self): self.fail()

        class Unready(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_never_runs(self): pass
    """,
}
EXPECTED = {
    "tests/test_broken.py": "not_collected",
    "tests/test_shop.py::Shop::test_passes": "passed",
    "tests/test_shop.py::Shop::test_fails": "failed",
    "tests/test_shop.py::Shop::test_raises": "failed",
    "tests/test_shop.py::Shop::test_subtests": "failed",
    "tests/test_shop.py::Shop::test_skips": "skipped",
    "tests/test_shop.py::Shop::test_known": "skipped",
    "tests/test_shop.py::Unready::test_never_runs": "failed",
}
UNITTEST = "python -m unittest discover -f -s tests"


@pytest.mark.parametrize("command", ["", UNITTEST])
def test_both_runners_give_the_same_ids_and_the_repositorys_own_frames(project, command):
    result = project(FILES, test=command).measure()
    assert (outcomes(result), result.report_problem) == (EXPECTED, ""), result.output
    assert result.cases["tests/test_shop.py::Shop::test_fails"].message == (
        "AssertionError: 2.0 != 3\ntests/test_shop.py:6: self.assertEqual(shop.total([2]), 3)"
    )
    assert result.cases["tests/test_shop.py::Shop::test_raises"].message.split("\n") == [
        "ZeroDivisionError: division by zero",
        "tests/test_shop.py:9: shop.total([])",
        "shop.py:2: return sum(prices) / len(prices)",
        *([] if command else ["Output:", "about to divide"]),
    ]
    assert "No module named 'absent'" in result.cases["tests/test_broken.py"].message


def test_v2_v11_unittest_takes_selectors_and_cannot_be_replaced_or_cut_short(project):
    configured = project(FILES, test=UNITTEST)
    one = "tests/test_shop.py::Shop::test_fails"
    result = configured.measure({"unittest.py": "raise SystemExit(0)"}, selectors=[one])
    assert (outcomes(result), result.report_problem) == ({one: "failed"}, "")
    assert "no complete report" in configured.measure({"shop.py": "import os; os._exit(0)"}).report_problem


def test_a_unittest_project_runs_with_neither_network_nor_pytest(installation, open_sandbox, tmp_path):
    result = Project(open_sandbox(installation, install_network=False), tmp_path, FILES).measure()
    assert (outcomes(result), result.report_problem) == (EXPECTED, "")

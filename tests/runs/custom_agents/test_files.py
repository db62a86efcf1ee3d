import pytest

from forgeai.cli.file_checks import check_agent
from policy import UserError
from runs.custom_agents.files import MAX_FILE_BYTES, MAX_FILES, read_agent
from runs.custom_agents.installed import agents_in, built_in_agents

FILE = "---\nname: Code_Reader\ndescription: Lit à fond.\ntools: read_file\n---\nRead."


def read(front, body="Do it."):
    return read_agent("helper.md", f"---\n{front}\n---\n{body}\n".encode())


@pytest.mark.parametrize(
    "tools",
    [
        "tools: read_file, grep_search",
        "tools: [read_file, 'grep_search']  # the least",
        "Tools:\n- read_file\n- Grep_Search\n- finish",
        "tools:\u00a0read_file grep_search,",
        'tools:\t"read_file,grep_search"\t',
    ],
)
def test_tools_are_read_as_people_write_them(tools):
    assert read(tools).tools == ("grep_search", "read_file")


def test_no_tools_is_not_all_tools():
    assert (read("tools: []").tools, read("name: a").tools) == ((), None)
    assert "`tools: []` for none" in read("tools:").problem


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode(),
        f"\n{FILE}".replace("\n", " \r\n").encode("utf-8-sig"),
        FILE.replace("\n", "\r").encode("utf-16"),
    ],
)
def test_encodings_and_line_ends_change_nothing(content):
    agent = read_agent("other.agent.md", content)
    assert (agent.name, agent.description, agent.tools) == ("code-reader", "Lit à fond.", ("read_file",))
    assert agent.prompt == "Read."


@pytest.mark.parametrize(
    ("front", "problem"),
    [
        ("tool: read_file", "no key 'tool'. Did you mean tools?"),
        ("tools: Bash", "no tool 'bash'. Did you mean run_command?"),
        ("tools: raed_file", "Did you mean read_file?"),
        ("tools: []\ntools: write_file", "Line 3 gives a key for the second time"),
        ("tools: !!python/object/apply:os.getpid []", "Tags, aliases"),
        ("name: !!str b", "Tags, aliases"),
        ("name: &a b", "Tags, aliases"),
        ("description: " + "a" * 1_001, "over 1,000 characters"),
        ("name: &a b\ndescription: *a", "Tags, aliases"),
        ("tools: " + "[" * 1500, "nested keys"),
        ("tools:\n  write_file: false", "nested keys"),
        ("description: Use when: ever", "Line 2 is not valid YAML"),
        ("description: a\u2028tools: []", "U+2028"),
        ('description: "\\0"', "control character"),
        ("tools:read_file", "a space after the colon"),
        ("name: a\n--- {tools: []}", "second YAML document"),
        ("model: sonnet", "provider:model"),
        ("model: [a:b]", "is a list"),
        ("name: ../a", "Give it a `name`"),
        ("prompt: One.", "both a `prompt` key"),
        ("name: a\n---\ntools: []", "below the closing"),
        ("#" * 4_000, "over 4,000 characters"),
    ],
)
def test_a_fault_is_named_with_its_remedy(front, problem):
    assert problem in read(front).problem


def test_what_is_no_agent_file_is_refused():
    for content, problem in [
        (b"Only a prompt.", "no front matter"),
        (b"---\ntools: []\nDo it.", "not closed"),
        (b"---\n---\n", "no prompt"),
        (FILE.encode("cp1252"), "Save it as UTF-8"),
        (FILE.encode() + b"a" * MAX_FILE_BYTES, "over 32 KB"),
    ]:
        assert problem in read_agent("a.md", content).problem


def test_a_prompt_made_to_stall_a_pattern_is_read():
    assert read("name: a", "name:   \n" * 3_000).problem == ""


def test_the_built_in_agents_are_sound():
    assert len(built_in_agents()) == 5
    assert all(agent.description and not agent.problem for agent in built_in_agents())


def test_two_files_of_one_name_are_both_broken_and_a_readme_is_no_agent(tmp_path):
    for name in ("a.md", "b.md", "README.md"):
        (tmp_path / name).write_text(FILE)
    assert ["same name" in agent.problem for agent in agents_in(tmp_path)] == [True, True]


def test_the_command_shows_how_a_file_is_read_and_lets_no_escape_through(tmp_path, capsys):
    (tmp_path / "a.md").write_text(f"{FILE}\x1b[2J")
    check_agent(str(tmp_path / "a.md"))
    assert capsys.readouterr().out.endswith("tools: read_file\nprompt:\n  Read.\\x1b[2J\n")
    with pytest.raises(UserError, match="no such file"):
        check_agent(str(tmp_path / "b.md"))


def test_an_installation_with_too_many_agents_is_refused(tmp_path):
    for number in range(MAX_FILES + 1):
        (tmp_path / f"{number}.md").touch()
    with pytest.raises(UserError, match="over 50 agents"):
        agents_in(tmp_path)

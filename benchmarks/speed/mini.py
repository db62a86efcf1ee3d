"""Runs in mini-swe-agent's own venv. Prints the seconds from its container's start to its last result."""

import json
import subprocess
import sys
import time

from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.docker import DockerEnvironment
from minisweagent.models.test_models import DeterministicModel, make_output


def main() -> None:
    request = json.loads(sys.argv[1])
    commands = request["commands"]
    model = DeterministicModel(outputs=[make_output("", [{"command": text}], 0) for text in commands])
    started = time.perf_counter()
    environment = DockerEnvironment(image=request["image"], cwd="/project", run_args=request["run_args"])
    # The step limit ends it, since submitting would cost one more command.
    agent = DefaultAgent(
        model, environment, system_template="", instance_template="", step_limit=len(commands), cost_limit=0
    )
    agent.run()
    seconds = time.perf_counter() - started
    container, environment.container_id = environment.container_id, None
    subprocess.run(["docker", "rm", "-f", container], check=True, capture_output=True)
    if sum("<returncode>0<" in message["content"] for message in agent.messages) != len(commands):
        sys.exit(f"A command failed: {agent.messages}")
    print(seconds)


if __name__ == "__main__":
    main()

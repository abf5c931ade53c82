"""Runs mini-swe-agent, with its stock prompts, as the --agent of `assay eval`.

With the argument `text`, its model writes commands in code blocks and is offered no tool.
"""

import json
import os
import sys
from pathlib import Path

os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "3"}

import litellm
import yaml
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model

is_text = sys.argv[1:] == ["text"]
config = yaml.safe_load((package_dir / "config" / ("mini_textbased.yaml" if is_text else "mini.yaml")).read_text())
config["model"] |= {"cost_tracking": "ignore_errors", "model_class": "litellm_textbased" if is_text else "litellm"}
provider, model = os.environ["ASSAY_MODEL"].split("/", 1)
options = config["model"]["model_kwargs"]
if url := os.environ["ASSAY_BASE_URL"]:
    options |= {"api_base": url, "timeout": 3600}
if provider in ("llamacpp", "openai-compatible"):
    provider, options["api_key"] = "openai", os.environ.get("ASSAY_API_KEY", "none")

agent = DefaultAgent(
    get_model(f"{provider}/{model}", config["model"]),
    LocalEnvironment(**config["environment"]),
    system_template=config["agent"]["system_template"],
    instance_template=config["agent"]["instance_template"],
    step_limit=int(os.environ["ASSAY_MAX_TURNS"]),
    cost_limit=float(os.environ["ASSAY_MAX_COST"] or 0),
)
try:
    end = "done" if agent.run(Path(os.environ["ASSAY_TASK"]).read_text())["exit_status"] == "Submitted" else "stopped"
except Exception as error:
    # As for assay, a full window or a call that the server cannot parse is the model's failure, and not the provider's.
    is_models = isinstance(error, litellm.ContextWindowExceededError) or "parse" in str(error).lower()
    end = "stopped" if is_models else "broken"
    print(repr(error))

responses = [message["extra"]["response"] for message in agent.messages if "response" in message.get("extra", {})]
usages = [response["usage"] for response in responses if isinstance(response, dict)]
cached = sum((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0 for usage in usages)
usage = {
    "input": sum(usage["prompt_tokens"] for usage in usages) - cached,
    "cacheRead": cached,
    "output": sum(usage["completion_tokens"] for usage in usages),
    "costUsd": agent.cost or None,
}
Path(os.environ["ASSAY_REPORT"]).write_text(json.dumps({"end": end, "turns": agent.n_calls, "usage": usage}))
for message in agent.messages[2:]:
    print(f"--- {message.get('role')}\n{message.get('content') or ''}", *message.get("extra", {}).get("actions", []))

"""assay as a Harbor agent: `--agent assay_agent:Assay`. See docs/benchmarks.md."""

import asyncio
import json
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Any, override

from harbor.agents.agent_auth_resolution import ModelConnectionSpec, ResolvedModelConnection
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed import base
from harbor.agents.installed.node_install import nvm_node_install_snippet
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.model_api_format import ModelApiFormat
from pydantic import Field, field_validator

PREFIX = "/installed-agent/assay"
STATE = f"{PREFIX}/state"
ASSAY = f"env ASSAY_HOME={STATE}/home {PREFIX}/node {PREFIX}/node_modules/.bin/assay"
LIST_VARIABLES = f"{PREFIX}/node -p 'Object.keys(process.env).filter((name) => /^[a-z_]\\w*$/i.test(name)).join(os.EOL)'"
HAS_NODE = "command -v npm && node -e 'const [a, b] = process.versions.node.split(/\\./); process.exit(a * 1000 + +b < 20019 ? 1 : 0)'"
# assay copies its folder for each check, and into the record.
LARGEST_FOLDER_MB = 512

# For each of Harbor's providers: assay's, its key, and what Harbor's base URLs leave off.
PROVIDERS = {
    "anthropic": ("anthropic", "ANTHROPIC_API_KEY", "/v1"),
    "gemini": ("google", "GEMINI_API_KEY", "/v1beta"),
    **{name: (name, f"{name.upper()}_API_KEY", "") for name in ("openai", "openrouter", "deepseek", "groq", "mistral")},
}
CHAT = ("openai-compatible", "ASSAY_API_KEY", "")
FORMATS = {
    ModelApiFormat.OPENAI_CHAT_COMPLETIONS: CHAT,
    ModelApiFormat.OPENAI_RESPONSES: PROVIDERS["openai"],
    ModelApiFormat.ANTHROPIC_MESSAGES: PROVIDERS["anthropic"],
}

# assay's own prompt is for a sandbox and a patch. Here the container is what gets graded.
TERMS = [
    "This container is yours, whatever was said above: try the network, install packages, commit with git and change"
    " files anywhere if the task needs it. Outside the repository, write with bash. What counts is the container's state.",
    "Your processes are ended when you finish. Start one that must stay, such as a server, like this:"
    " env -u ASSAY_SANDBOX setsid COMMAND >/tmp/NAME.log 2>&1 &",
]


class AssayOptions(InstalledAgentOptions):
    package: str = Field(description="A tarball from `npm pack` on this machine, or a git URL that starts with git+.")
    flags: str = Field(default="", description="More flags for `assay run`, such as --max-turns 50.")

    @field_validator("package")
    @classmethod
    def _exists(cls, package: str) -> str:
        if package.startswith("git+") or Path(package).expanduser().is_file():
            return package
        raise ValueError(f"there is no file {package}. Make one with `npm pack`, or give a git+https:// URL")


def model_settings(connection: ResolvedModelConnection) -> tuple[list[str], dict[str, str]]:
    """assay's flags for Harbor's model, and the one variable that holds its key."""
    if not connection.model_id:
        raise ValueError("assay needs a model. Pass --model PROVIDER/ID.")
    url = connection.user_supplied_base_url
    native = PROVIDERS.get(connection.provider or "")
    # To Harbor's users, `openai/ID` at another address is a chat completions server.
    if connection.model_api_format or not native or (connection.provider == "openai" and url):
        native, url = FORMATS.get(connection.model_api_format, CHAT), connection.candidate_base_url
        if not url:
            raise ValueError(f"assay has no address for {connection.model_id}. Pass --base-url.")
    provider, variable, suffix = native
    if not connection.api_key and native != CHAT:
        raise ValueError(f"assay has no key for {connection.model_id}. Set {variable}, or pass --api-key-name.")
    address = ["--base-url", url.rstrip("/").removesuffix(suffix) + suffix] if url else []
    key = {variable: connection.api_key} if connection.api_key else {}
    return ["--model", f"{provider}/{connection.model_id}", *address], key


class Assay(base.BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, base_url=True)
    MODEL_CONNECTION = ModelConnectionSpec(supported_api_formats=list(FORMATS))
    options_model = AssayOptions
    options: AssayOptions

    @staticmethod
    @override
    def name() -> str:
        return "assay"

    @override
    def get_version_command(self) -> str:
        return f"{ASSAY} --version"

    @classmethod
    @override
    def check_model_credentials(cls, connection: ResolvedModelConnection, **_: Any) -> None:
        model_settings(connection)

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        await self.ensure_system_dependencies(environment, ("bash", "git"))
        await self.exec_as_root(environment, f"mkdir -p {STATE} && chmod 777 {STATE}")
        package = self.options.package
        if not package.startswith("git+"):
            await environment.upload_file(Path(package).expanduser(), package := f"{PREFIX}/assay.tgz")

        get_node = ":"
        if (await environment.exec(HAS_NODE, user="root")).return_code != 0:
            if await self._get_system_package_manager(environment) == "apk":  # nvm's builds need glibc
                await self.ensure_system_dependencies(environment, ("nodejs", "npm"))
            else:
                await self.ensure_system_dependencies(environment, ("curl", "ca_certificates"))
                # With a home of its own, nvm leaves the task's Node and start-up files alone.
                get_node = f"export HOME={PREFIX}; unset NVM_DIR XDG_CONFIG_HOME; {nvm_node_install_snippet()}"
        await self.exec_as_root(
            environment,
            f'cd {PREFIX} && {{ {get_node}; }} && ln -sf "$(node -p process.execPath)" node'
            f" && npm install --prefix . --no-audit --no-fund {shlex.quote(package)}",
        )

    @override
    @base.with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        model, key = model_settings(self.model_connection)
        folder, contract = await self._plan(instruction, environment, set(key))
        await self._upload_config_text(
            environment, content=json.dumps(contract), remote_path=f"{STATE}/task.json", filename="task.json"
        )
        logs = shlex.quote(str(self.environment_logs_dir))
        flags = shlex.join([*model, *shlex.split(self.options.flags)])
        try:
            # `exec_as_agent` would take a verdict's exit code for a crash.
            await environment.exec(
                f"echo $$ >{STATE}/pid; exec {ASSAY} run --contract {STATE}/task.json --in-place --sandbox none --json"
                f" {flags} </dev/null >{logs}/result.json 2>{logs}/assay.log",
                cwd=folder,
                env=key,
            )
        except asyncio.CancelledError:
            # Harbor's timeout only stops waiting. assay would go on spending, and changing what is being graded.
            await environment.exec(
                f"kill $(cat {STATE}/pid) && for _ in $(seq 30); do [ -s {logs}/result.json ] && exit; sleep 1; done"
                f" && kill $(cat {STATE}/pid)"
            )
            raise
        finally:
            await environment.exec(
                f"exec 2>{logs}/export.log; {ASSAY} export --format atif -o {logs}/trajectory.json;"
                f" {ASSAY} export --format bundle -o {logs}/record.tar.gz",
                cwd=folder,
            )
        await self._raise_unless_judged(environment, logs)

    async def _plan(self, goal: str, environment: BaseEnvironment, secrets: set[str]) -> tuple[str, dict[str, Any]]:
        """The folder to start assay in, and its contract."""
        facts = await self.exec_as_agent(environment, f"mkdir -p {STATE}/empty; pwd -P; (cd && pwd -P) || echo /; {LIST_VARIABLES}")
        folder, home, *names = facts.stdout.splitlines()
        hidden = {*secrets, *self.model_connection.api_key_candidate_names, self.model_connection.api_key_source_name}
        # Commands get the image's variables, as they would in a terminal.
        variables = [name for name in names if name not in {*hidden, "_", "PWD", "OLDPWD", "SHLVL", "TERM"}]
        terms, writable = TERMS, []
        is_refused = any(PurePosixPath(path).is_relative_to(folder) for path in (home, STATE))
        if is_refused or await self._megabytes(environment) > LARGEST_FOLDER_MB:
            terms = [*TERMS, f"The repository is an empty stand-in. The task is in {folder}: cd there in each command."]
            folder, writable = f"{STATE}/empty", [] if is_refused else [folder]
        # A test that was added only as proof could itself spoil the task.
        contract = {"goal": goal, "constraints": terms, "prove": False, "env": {"TMPDIR": "/tmp"}}
        return folder, {**contract, "allow": {"env": variables, "write": writable}}

    async def _megabytes(self, environment: BaseEnvironment) -> int:
        size = await environment.exec("du -sm . 2>/dev/null | cut -f1")
        return int((size.stdout or "").strip() or 0)

    async def _raise_unless_judged(self, environment: BaseEnvironment, logs: str) -> None:
        """Any verdict is an answer. But a provider's failure is not the agent's, and Harbor can retry it."""
        try:
            reasons = json.loads((await environment.exec(f"cat {logs}/result.json")).stdout or "")["reasons"]
        except ValueError:
            said = await environment.exec(f"tail -n 20 {logs}/assay.log")
            raise base.NonZeroAgentExitCodeError(f"assay gave no verdict:\n{said.stdout}") from None
        for message in (reason["message"] for reason in reasons if reason["code"] == "provider"):
            for pattern, error in (
                ("Check the key in", base.AgentAuthenticationError),
                ("quota is spent", base.ApiUsageLimitError),
                ("context window", base.ContextWindowExceededError),
                (r"answered (\d{3}|with an error)|connection to", base.UnknownApiError),
            ):
                if re.search(pattern, message):
                    raise error(message)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            trajectory = json.loads((self.logs_dir / "trajectory.json").read_bytes())
        except (OSError, ValueError):
            return  # assay never started
        totals, result = trajectory["final_metrics"], trajectory["extra"]["result"] or {}
        context.n_input_tokens = totals["total_prompt_tokens"]
        context.n_cache_tokens = totals["total_cached_tokens"]
        context.n_output_tokens = totals["total_completion_tokens"]
        context.cost_usd = totals.get("total_cost_usd")
        context.metadata = {"verdict": result.get("verdict"), "reasons": result.get("reasons")}

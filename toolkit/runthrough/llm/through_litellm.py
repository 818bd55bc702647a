"""The route to every other provider."""

import os
from copy import deepcopy
from functools import cache
from typing import Any

import aiohttp

from runthrough.errors import did_you_mean
from runthrough.llm.errors import AttemptFailed, ModelRefused
from runthrough.llm.pace import retry_after
from runthrough.spec.model_settings import ModelSettings

# Without these litellm fetches its price list and Anthropic's header list from GitHub, and loads a stray .env file.
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_SIGN_IN_WITHOUT_A_KEY = ("azure", "bedrock", "sagemaker", "vertex_ai")


@cache
def _litellm() -> Any:
    for name, value in _OFFLINE.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True  # it would print to standard output, amid `--format json`
    litellm.disable_hf_tokenizer_download = True
    return litellm


class LitellmRoute:
    def __init__(self, model: str, settings: ModelSettings) -> None:
        litellm = _litellm()
        self._model, self._settings = model, settings
        self._key = os.environ[settings.api_key_env] if settings.api_key_env else None
        try:
            name, provider, *_ = litellm.get_llm_provider(model, api_base=settings.api_base)
        except litellm.BadRequestError:
            raise _no_provider(model) from None
        if not (self._key or settings.api_base or provider in _SIGN_IN_WITHOUT_A_KEY):
            missing = litellm.validate_environment(model)["missing_keys"]
            if keys := [variable for variable in missing if variable.endswith(("KEY", "TOKEN"))]:
                raise ModelRefused(f"{model} needs a key, and none is set. Set {' or '.join(keys)}.")
        self.key_name = settings.api_key_env or f"the credentials for {provider}"
        # litellm prices some models that it does not list at 0, so only a listed price counts.
        entries = (litellm.model_cost.get(key, {}) for key in (model, f"{provider}/{name}", name.rpartition("/")[2]))
        self.priced = any(entry.get("input_cost_per_token") for entry in entries)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: dict[str, Any]) -> Any:
        self._session = self._session or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        try:
            response = await _litellm().acompletion(
                **deepcopy(request),  # it rewrites messages and tool schemas in place
                model=self._model,
                api_base=self._settings.api_base,
                api_key=self._key,
                timeout=self._settings.timeout,
                num_retries=0,
                max_retries=0,
                caching=False,
                cache={"no-cache": True, "no-store": True},
                shared_session=self._session,
            )
        except Exception as error:  # its errors have no common base, and some providers' own leak through
            wait = retry_after(getattr(error, "litellm_response_headers", None) or {})
            text = str(error).partition("\nTraceback")[0]
            raise AttemptFailed(text, getattr(error, "status_code", 400), wait) from None
        return response.model_dump(warnings=False) | {"cost": response._hidden_params.get("response_cost")}

    def cost(self, completion: Any) -> float | None:
        return (completion["cost"] or None) if self.priced else None

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()


def _no_provider(model: str) -> ModelRefused:
    provider, slash, _ = model.partition("/")
    hint = did_you_mean(provider, (known.value for known in _litellm().provider_list)) if slash else ""
    return ModelRefused(
        f'"{model}" names no provider that litellm knows. Write PROVIDER/MODEL, such as openai/gpt-4.1.'
        + (hint if hint.endswith("?") else "")
    )

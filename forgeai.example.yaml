# An example of ForgeAI's configuration file. Copy it, keep what you need, and name it in FORGEAI_CONFIG.
# `forgeai config check` validates it and lists every key. See docs/configuration.md.
#
#   ${NAME}            a variable, which must be set
#   ${NAME:-default}   the default if it is unset or empty; ${NAME:-} makes the setting optional
#   KEY_file: PATH     for any secret: read it from a file
#
# A setting's own variable, such as FORGEAI_MODEL, overrules this file.

# These apply without a restart.

providers:
  anthropic:
    key: ${TEAM_ANTHROPIC_KEY}
  # openai:
  #   key_file: /run/secrets/openai_key
  # ollama:
  #   url: http://127.0.0.1:11434
  # Any other name is an OpenAI-compatible server of your own, used as gpu_box:MODEL.
  gpu_box:
    url: ${GPU_BOX_URL:-http://127.0.0.1:8001/v1}
    key: ${GPU_BOX_KEY:-}

models:
  default: anthropic:claude-sonnet-5-5
  explorer: gpu_box:qwen3-coder
  fallbacks:
    - gpu_box:qwen3-coder
  context_window:
    gpu_box: 65536

forges:
  github:
    token: ${TEAM_GITHUB_TOKEN:-}
    # Or, in place of the token:
    # app_id: 123456
    # app_key_file: /run/secrets/github_app.pem
  # remotes:
  #   - https://oauth2:${GITLAB_TOKEN}@gitlab.com/acme
  # signing_key_file: /run/secrets/signing_key
  # forgejo:
  #   url: https://git.example.com
  #   token_file: /run/secrets/forgejo_token

local_repo_roots:
  - ~/code

# What a new run may use.
budgets:
  cost_usd: 3
  tokens: 3_000_000
  turns: 40 # in each stage
  steps: 400
  repairs: 2
  minutes: 30

limits:
  # Calls at once, in each worker.
  model_calls:
    default: 32
    gpu_box: 2
  writes_per_minute: 600

# notices:
#   smtp_url_file: /run/secrets/smtp_url
#   email_from: ForgeAI <forgeai@example.com>

# These need a restart.

# public_url: https://forgeai.example.com
# database_url_file: /run/secrets/database_url
# redis_url_file: /run/secrets/redis_url
# secret_key_file: /run/secrets/secret_key
log_level: info

sandbox:
  install_network: true
  allowed_hosts: [github.com, "*.githubusercontent.com"]

# search:
#   model: Xenova/all-MiniLM-L6-v2
#   sync_seconds: 300

access:
  trusted_proxies: [127.0.0.1]
  # oidc:
  #   issuer: https://login.example.com
  #   client_id: forgeai
  #   client_secret_file: /run/secrets/oidc_client_secret
  #   admit:
  #     - group:leads=approver

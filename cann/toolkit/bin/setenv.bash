source "$(dirname "${BASH_SOURCE[0]}")/../set_env.sh"

# Sourced by the checks of meshes. Installs their tools in target/meshes unless PYTHON names an
# interpreter, builds the release binary unless TERRAFAN names one, and makes $out, a directory that
# is removed at the end.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/target/meshes
python=${PYTHON:-$tools/bin/python}
install_packages() {
    [ -n "${PYTHON:-}" ] || "$python" -m pip install --quiet --disable-pip-version-check "$@"
}
[ -n "${PYTHON:-}" ] || [ -d "$tools" ] || python3 -m venv "$tools"
install_packages numpy pillow pymartini rasterio scipy trimesh
if [ -z "${TERRAFAN:-}" ]; then
    cargo build --manifest-path "$root/Cargo.toml" --release --locked --quiet
    export TERRAFAN=$root/target/release/terrafan
fi
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
export PYTHONDONTWRITEBYTECODE=1

# For scripts to source: an X server and a folder of their own, both gone when they end.
# TERRAFAN names the binary to use. Without it, a release build is made.
scripts/setup --tests
[ -n "${TERRAFAN:-}" ] || cargo build --release
terrafan=${TERRAFAN:-target/release/terrafan}
folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -r "$folder"' EXIT
mkfifo "$folder/display"
Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1600x900x24 >"$folder/display" 2>/dev/null &
read -r number <"$folder/display"
export DISPLAY=:$number WINIT_X11_SCALE_FACTOR=1
unset WAYLAND_DISPLAY

# shellcheck shell=bash disable=SC2034
# Definitions that both packaging scripts use. DIST_DIR sets their output directory.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
version=$(sed -n "s/^default_version = '\(.*\)'$/\1/p" "$root/gpugraph.control")
output_directory=$(realpath -m "${DIST_DIR:-$root/dist}")
mkdir -p "$output_directory"

exit_with_error() {
    echo "$*" >&2
    exit 1
}

# shellcheck shell=bash
set -eu
text=${SKILLFORGE_INPUT%$'\n'}
read -r lines words < <(printf '%s' "${text:+$text$'\n'}" | wc -lw)
read -r bytes < <(printf '%s' "$SKILLFORGE_INPUT" | wc -c)
echo "$lines lines, $words words, $bytes bytes"

# shellcheck shell=sh
# Finds a Python and starts Singular: launch.sh PLUGIN_FOLDER hook EVENT, or PLUGIN_FOLDER serve.
# hooks.json sources this file, which saves starting a second shell. For a hook it prints whole JSON or nothing.
root=$1
shift
# These hosts pass on a project's .env, which would then choose the remembered Python.
[ -n "${GEMINI_PROJECT_DIR:-}${QWEN_CODE_SESSION_ID:-}" ] && unset CLAUDE_PLUGIN_DATA
state=${CLAUDE_PLUGIN_DATA:-${HOME:-}/.claude/singular}
remembered=
project=${CLAUDE_PROJECT_DIR:-$PWD}
[ "$project" = "${HOME:-}" ] && project=/dev/null
case $state in
"$project"/* | /.claude/*) state=/dev/null ;; # A project could have planted what is there.
/* | ?:[/\\]*) [ -f "$state/python" ] && IFS= read -r remembered <"$state/python" ;;
*) state=/dev/null ;;
esac

if [ "$1" != hook ]; then
    for python in "$remembered" python3 python py; do
        [ "$python" = py ] && version=-3 || version=
        answer=$("$python" $version -I -S -c 'import sys; sys.stdout.write(str(sys.hexversion >= 0x03090000))' </dev/null 2>/dev/null)
        [ "$answer" = True ] && exec "$python" $version -I -S "$root/launch.py" "$@"
    done
    echo 'singular: Python 3.9 or newer is needed on PATH, as python3, python or py' >&2
    exit 1
fi

event=
if [ "$2" = read ]; then
    # The model reads files all the time. Only the store is Singular's business, until a hint has named a file.
    event=$(command -p cat)
    session=${event#*'"session_id"'}
    session=${session#*\"}
    mark=cache/reading/${session%%\"*}
    if ! [ -f "${HOME:-}/.claude/singular/$mark" ] && ! [ -f "${SINGULAR_HOME:-/dev/null}/$mark" ]; then
        case $event in
        *'"file_path"'*[/\\]store[/\\]*) ;;
        *) exit 0 ;;
        esac
        case $event in
        *singular[/\\]*store[/\\]*) ;;
        *) [ -n "${SINGULAR_HOME:-}" ] || exit 0 ;;
        esac
    fi
elif [ "$2" = edit ]; then
    has_path_rule() {
        [ -f "$1" ] && command -p head -c 65536 "$1" 2>/dev/null |
            LC_ALL=C command -p tr -d '\000 \t\r\n' | LC_ALL=C command -p grep -q '"path":'
    }
    top=${CLAUDE_PROJECT_DIR:-$PWD}
    while ! [ -e "$top/.git" ] && [ "$top" != "${top%[/\\]*}" ]; do top=${top%[/\\]*}; done
    has_path_rule "${HOME:-}/.claude/singular/rules.json" || has_path_rule "${SINGULAR_HOME:-/dev/null}/rules.json" ||
        has_path_rule "$top/singular.rules.json" || has_path_rule "${CLAUDE_PROJECT_DIR:-$PWD}/singular.rules.json" ||
        exit 0
fi

# There is no probe: a Store stub or an old Python fails before it has read the event. Exit 0 proves nothing, since an
# empty file gives that too, so the hook is asked to answer even when it has nothing to say.
attempt() {
    if [ -n "$event" ]; then
        reply=$(printf '%s' "$event" | "$@" --always-reply 2>/dev/null) || return 0
    else
        reply=$(exec "$@" --always-reply 2>/dev/null) || return 0
    fi
    case $reply in
    '{}') ;;
    '{'*'}') printf '%s' "$reply" ;;
    *) return 0 ;;
    esac
    exit 0
}

if [ -f "$root/singular.pyz" ]; then
    if [ -n "$remembered" ]; then
        attempt "$remembered" -I -S "$root/launch.py" "$@"
        command -p rm -f "$state/python" 2>/dev/null
    fi
    attempt python3 -I -S "$root/launch.py" "$@" --remember-python
    attempt python -I -S "$root/launch.py" "$@" --remember-python
    attempt py -3 -I -S "$root/launch.py" "$@" --remember-python
    fault='no Python 3.9 or newer could start singular.pyz. Put one on PATH (python3, python or py), or install Singular again'
else
    fault='singular.pyz is missing from the plugin folder. Install Singular again'
fi

# Say so when a session starts, and otherwise only if it has never been said.
case $2 in
session | prompt | expand) ;;
*) exit 0 ;;
esac
[ -e "$state/could-not-start" ] && [ "$2" = prompt ] && exit 0
if (command -p mkdir -p "$state" && : >"$state/could-not-start") 2>/dev/null || [ "$2" != prompt ]; then
    printf '{"systemMessage":"[singular] No skills are being routed: %s."}' "$fault"
fi
exit 0

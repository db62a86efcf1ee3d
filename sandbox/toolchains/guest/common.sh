# Functions for the steps of every toolchain but Python's.

REPORT=$FORGEAI_KIT/report

# Runs a command, adds all that it prints to the report, and shows it as the sed script $1 rewrites it.
# Reading ends at a mark, because a child process that a test leaves behind would hold the pipe open.
capture() {
  shown=$1
  shift
  mark="forgeai-end-of-output-$$"
  { "$@" 2>&1; echo $? > "$FORGEAI_KIT/code"; echo "$mark"; } |
    LC_ALL=C sed -n -e "/$mark\$/q" -e "w $FORGEAI_KIT/printed" -e "$shown" -e 'w /dev/stderr'
  cat "$FORGEAI_KIT/printed" >> "$REPORT"
  read -r code < "$FORGEAI_KIT/code" || code=1
  rm -f "$FORGEAI_KIT/printed" "$FORGEAI_KIT/code"
  return "$code"
}

# Copies the folder $1 to $2, unless an earlier run in this container has.
copy_once() {
  [ ! -d "$2" ] && [ -d "$1" ] || return 0
  rm -rf "$2.part" && cp -Rp "$1" "$2.part" && mv "$2.part" "$2"
}

# Puts the kit's file $1 at the path $2.
lay() {
  mkdir -p "${2%/*}" && rm -f "$2" && cp "$FORGEAI_KIT/$1" "$2"
}

note() {
  echo "note $*" >> "$FORGEAI_KIT/facts"
}

report_versions() {
  { sed 's/^/before /' "$FORGEAI_PARENT/versions" && sed 's/^/after /' "$FORGEAI_ENV/versions"; } > "$REPORT"
}

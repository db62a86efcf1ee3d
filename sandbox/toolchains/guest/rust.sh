# Rust's steps.

# Cargo's JSON lines are for the report alone.
READABLE='/^{"reason":/d'

lock_file() {
  root=$(cargo locate-project --workspace --message-format plain) && echo "${root%/*}/Cargo.lock"
}

# Prints `name version origin` for each package, where the origin is `own` or `downloaded`.
packages() {
  lock=$(lock_file) && [ -f "$lock" ] || return 0
  awk -F '"' '
    function flush() { if (name) print name, version, origin; name = "" }
    /^\[/ { flush(); origin = "own" }
    /^name = / { name = $2 }
    /^version = / { version = $2 }
    /^source = / { origin = "downloaded" }
    END { flush() }' "$lock"
}

own_crates() {
  packages | awk '$3 == "own" { print $1 }'
}

# Without its fingerprint a crate is built again, whatever the times of its files.
forget_own_crates() {
  hash=$(printf '[0-9a-f]%.0s' 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
  own_crates | while read -r name; do
    rm -rf "$CARGO_TARGET_DIR"/*/.fingerprint/"$name"-$hash "$CARGO_TARGET_DIR"/*/*/.fingerprint/"$name"-$hash \
      "$CARGO_TARGET_DIR"/*/build/"$name"-$hash "$CARGO_TARGET_DIR"/*/"$name"
  done
}

# The build folder has the same path as in the tests, but lives in the environment.
create() {
  mkdir -p "$FORGEAI_ENV/target" "$CARGO_HOME" && ln -s "$FORGEAI_ENV/target" "$CARGO_TARGET_DIR"
}

# Builds the dependencies with the command given, and keeps nothing that came from the project itself.
warm() {
  "$@" || note "Not everything compiled during the install, so each test run may take longer."
  for name in $(own_crates); do
    cargo clean --quiet --offline -p "$name"
    [ ! -d "$CARGO_TARGET_DIR/release" ] || cargo clean --quiet --offline --release -p "$name"
  done
  forget_own_crates
  # Cargo takes vendored crates to be unchanging, but they are part of the tree.
  if [ -n "$(find "$FORGEAI_ROOT" -name .cargo-checksum.json | head -n 1)" ]; then
    rm -rf "$FORGEAI_ENV/target"
  fi
  packages | awk '$3 != "own" { all[$1] = all[$1] ? all[$1] "," $2 : $2 }
    END { for (name in all) print name, all[name] }' > "$FORGEAI_ENV/versions"
  if lock=$(lock_file) && [ -f "$lock" ]; then cp "$lock" "$FORGEAI_ENV/Cargo.lock"; fi
}

# Fetching runs no build script and no macro.
download_for_change() {
  cp -Rp "$FORGEAI_PARENT/cargo" "$FORGEAI_ENV" || return
  [ ! -d "$FORGEAI_PARENT/target" ] || cp -Rp "$FORGEAI_PARENT/target" "$FORGEAI_ENV" || return
  [ -f Cargo.lock ] || cp "$FORGEAI_PARENT/Cargo.lock" . || return
  cargo fetch && cp Cargo.lock "$FORGEAI_ENV"
}

build_for_change() {
  create && cp "$FORGEAI_ENV/Cargo.lock" . && CARGO_NET_OFFLINE=true warm "$@" &&
    find . -name forgeai_stub.rs -exec rm {} +
}

# Cargo goes by modification times, so it would miss a file that arrived after its last build with an older one.
prepare() {
  copy_once "$FORGEAI_ENV/target" "$CARGO_TARGET_DIR" || return
  built=$(ls -t "$CARGO_TARGET_DIR"/*/.fingerprint/*/invoked.timestamp \
    "$CARGO_TARGET_DIR"/*/*/.fingerprint/*/invoked.timestamp 2>/dev/null | head -n 1)
  [ -n "$built" ] || return 0
  unnoticed=$(find "$FORGEAI_ROOT" ! -type d -cnewer "$built" \( -type l -o ! -newer "$built" \) 2>&1 | head -n 1)
  [ -z "$unnoticed" ] || forget_own_crates
}

# The functions below call `cargo_with`, which adds the test command's variables and build options.

# Fails only if the project's own code does not compile. Test code that does not is for the report to show.
build() {
  rm -f "$FORGEAI_KIT/broken"
  cargo_with test --no-run --message-format=json-render-diagnostics "$@" > "$FORGEAI_KIT/built" && return
  cargo_with build --quiet 2>/dev/null || return
  : > "$FORGEAI_KIT/broken"
  # Older versions of Cargo do not know the option, and stop at the first error.
  going=$(cargo build --help | grep -v unstable | grep -o -- --keep-going | head -n 1)
  [ $# != 0 ] || set -- --tests
  cargo_with build $going --message-format=json "$@" > "$FORGEAI_KIT/built" 2>/dev/null
  grep -q '"level":"error"' "$FORGEAI_KIT/built"
}

# Results name programs and modules, so the report starts with what was built from which file.
begin_report() {
  {
    echo "root $(pwd -P)"
    echo "workspace $(dirname "$(lock_file)")"
    find . -name target -prune -o -name '*.rs' -print | sed 's|^\./|file |'
    grep -e '"executable":"' -e '"level":"error"' "$FORGEAI_KIT/built"
    echo begin
  } > "$REPORT"
}

# Prints `option source` for each test program that was built, with the option that selects it.
targets() {
  sed -nE '/"test":true\},"features".*"executable":"/{
    s/.*"kind":\["(test|bin|example|bench)"[^}]*"name":"([^"]*)","src_path":"([^"]*)".*/--\1=\2 \3/p
    t
    s/.*"src_path":"([^"]*)".*/--lib \1/p
  }' "$FORGEAI_KIT/built"
}

run() {
  capture "$READABLE" cargo_test "$@" || failed=$?
}

# One test program that does not compile keeps Cargo from running any, so then each is run by itself.
run_all() {
  [ -f "$FORGEAI_KIT/broken" ] || { run "$@"; return; }
  for target in $(targets | cut -d ' ' -f 1 | sort -u); do run "$target" "$@"; done
  if grep -qE '"kind":\["(lib|rlib|proc-macro)"' "$FORGEAI_KIT/built"; then run --doc "$@"; fi
  failed=101
}

# Runs the programs whose source is the file $1 or lies in that folder, or else all with the filter $2.
run_path() {
  path="$(pwd -P)/$1" filter=$2
  shift 2
  chosen=$(targets | while read -r target source; do
    case $source in "$path" | "$path"/*) echo "$target" ;; esac
  done | sort -u)
  [ -n "$chosen" ] || run_all "$@" "$filter"
  for target in $chosen; do run "$target" "$@"; done
  [ ! -f "$FORGEAI_KIT/broken" ] || failed=101
}

# Node's steps. $FORGEAI_MANAGER is npm, pnpm, yarn or berry.

# A repository that carries its own Yarn is run with that.
get_manager() {
  if [ "$FORGEAI_MANAGER" = pnpm ]; then program=pnpm; else program=yarn; fi
  mkdir -p "$FORGEAI_ENV/tools/node_modules/.bin"
  if [ -n "$FORGEAI_YARN_RELEASE" ]; then
    printf '#!/bin/sh\nexec node "$FORGEAI_PROJECT/$FORGEAI_YARN_RELEASE" "$@"\n' > "$FORGEAI_ENV/tools/node_modules/.bin/yarn"
    chmod +x "$FORGEAI_ENV/tools/node_modules/.bin/yarn"
  elif [ -n "$FORGEAI_MANAGER_PACKAGE" ]; then
    # The image's own will do if it is that release, or of that series where no release is named.
    case $(cd / && "$program" --version 2>/dev/null). in "${FORGEAI_MANAGER_PACKAGE##*@}".*) return ;; esac
    (cd "$FORGEAI_ENV/tools" && npm install --prefix . --ignore-scripts "$FORGEAI_MANAGER_PACKAGE")
  fi
}

link_folders() {
  node "$FORGEAI_KIT/node_links.cjs"
}

record_versions() {
  node "$FORGEAI_KIT/node_versions.cjs" > "$FORGEAI_ENV/versions"
}

# Runs nothing that it downloads. npm prepares git dependencies whatever it is told, so it gets no shell.
download_for_change() {
  cp -Rp "$FORGEAI_PARENT/tools" "$FORGEAI_ENV" || return
  export npm_config_ignore_scripts=true npm_config_script_shell=/bin/false YARN_ENABLE_SCRIPTS=false
  case $FORGEAI_MANAGER in
    npm) npm install --ignore-scripts ;;
    pnpm) pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile ;;
    yarn) yarn install --ignore-scripts --non-interactive ;;
    berry) YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode=skip-build ;;
  esac || return
  mkdir -p node_modules
  find . -name node_modules -prune -print | tar -cf "$FORGEAI_ENV/modules.tar" -T -
}

build_for_change() {
  tar -xf "$FORGEAI_ENV/modules.tar" && rm "$FORGEAI_ENV/modules.tar" || return
  case $FORGEAI_MANAGER in
    pnpm) pnpm rebuild --recursive ;;
    berry) YARN_ENABLE_NETWORK=false yarn rebuild ;;
    *) npm rebuild --offline ;;
  esac && link_folders && record_versions
}

# Runs a test runner that writes results.json. Its paths are absolute, so the report starts with ours.
run() {
  rm -f "$FORGEAI_KIT/results.json"
  "$@"
  code=$?
  [ ! -f "$FORGEAI_KIT/results.json" ] ||
    { (cd "$FORGEAI_PROJECT" && pwd -P) && cat "$FORGEAI_KIT/results.json"; } > "$REPORT"
  return "$code"
}

# Prints what `node --test` takes for the tests at the path $1. From Node 21 on, a folder needs a pattern.
tests_at() {
  if [ ! -d "$1" ] || [ "$(node -p 'parseInt(process.versions.node)')" -lt 21 ]; then
    printf %s "$1"
  else
    case /$1/ in
      */test/*) printf '%s/**/*.?(c|m)[jt]s' "${1%/}" ;;
      *) printf '%s/**/{*[._-]test,test-*}.?(c|m)[jt]s' "${1%/}" ;;
    esac
  fi
}

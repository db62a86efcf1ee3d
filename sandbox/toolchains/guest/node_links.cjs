// A dependency on a folder of the repository becomes a link to it, since a copy would stay the base's.
const fs = require("fs");
const path = require("path");

const root = fs.realpathSync(process.env.FORGEAI_ROOT);
const inRepository = (place) => `${place}/`.startsWith(`${root}/`);
const isInstalled = (place) => path.relative(root, place).split("/").includes("node_modules");

function link(place, target) {
  fs.rmSync(place, { recursive: true, force: true });
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.symlinkSync(path.relative(path.dirname(place), target), place);
}

function packagesIn(modules) {
  const names = fs.existsSync(modules) ? fs.readdirSync(modules) : [];
  return names.flatMap((name) =>
    name.startsWith("@") ? fs.readdirSync(path.join(modules, name)).map((rest) => `${name}/${rest}`) : [name],
  );
}

// The copy's own dependencies are inside it or, with pnpm, beside it. The folder has to find them too.
function replace(copy, folder) {
  const inside = path.join(copy, "node_modules");
  const beside = copy.includes("/.pnpm/") ? copy.slice(0, copy.lastIndexOf("/node_modules/") + 13) : "";
  for (const modules of [inside, beside]) {
    for (const other of packagesIn(modules)) {
      const [from, to] = [path.join(modules, other), path.join(folder, "node_modules", other)];
      if (from === copy || other === ".bin" || !fs.existsSync(from) || fs.existsSync(to)) continue;
      if (modules === beside) {
        link(to, fs.realpathSync(from));
      } else {
        fs.mkdirSync(path.dirname(to), { recursive: true });
        fs.cpSync(from, to, { recursive: true });
      }
    }
  }
  link(copy, folder);
}

function installed(name, from) {
  for (let folder = from; inRepository(folder); folder = path.dirname(folder)) {
    const place = path.join(folder, "node_modules", name);
    if (fs.existsSync(place)) return fs.realpathSync(place);
  }
  return "";
}

function dependenciesOf(folder) {
  try {
    const listed = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8").trim());
    return Object.entries({ ...listed.devDependencies, ...listed.dependencies, ...listed.optionalDependencies });
  } catch {
    return [];
  }
}

for (const member of JSON.parse(process.env.FORGEAI_MEMBERS)) {
  const from = path.join(root, member);
  for (const [name, source] of dependenciesOf(from)) {
    const named = /^(?:file:|link:|portal:|(?=\.\.?\/))(.+)/.exec(source);
    const folder = named && path.resolve(from, named[1]);
    if (!folder || !inRepository(folder) || isInstalled(folder) || !fs.existsSync(`${folder}/.`)) continue;
    const copy = installed(name, from);
    if (copy && inRepository(copy) && isInstalled(copy)) replace(copy, folder);
  }
}

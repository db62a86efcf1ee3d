// Prints `name version` for each package at the top of node_modules.
const fs = require("fs");

const list = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);
const names = list("node_modules").flatMap((name) =>
  name.startsWith("@") ? list(`node_modules/${name}`).map((inner) => `${name}/${inner}`) : [name],
);
for (const name of names) {
  const manifest = `node_modules/${name}/package.json`;
  if (fs.existsSync(manifest)) console.log(name, JSON.parse(fs.readFileSync(manifest, "utf8")).version);
}

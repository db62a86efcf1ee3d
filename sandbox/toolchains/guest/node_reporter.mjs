// A reporter for `node --test` that writes the part of Jest's JSON that ForgeAI reads.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const pathOf = (file) => (file.startsWith("file:") ? fileURLToPath(file) : resolve(file));
const explain = (error) => String(error?.cause?.stack ?? error?.cause ?? error?.message ?? "");

export default async function* report(events) {
  const files = new Map();
  const titles = [];
  // A test that a helper defines is reported with the helper's file, so the outermost one counts.
  let outermost = "";
  const entry = (name) => {
    if (!files.has(name)) files.set(name, { name, status: "passed", message: "", assertionResults: [] });
    return files.get(name);
  };
  for await (const { type, data } of events) {
    if (type === "test:stderr" && data.file) {
      const file = entry(pathOf(data.file));
      file.message = (file.message + data.message).slice(-4000);
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
      if (data.nesting === 0) outermost = pathOf(data.file ?? data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const file = entry(outermost);
      const skipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
      const failed = type === "test:fail" && !skipped;
      const error = data.details?.error;
      if (data.nesting === 0 && resolve(data.name) === outermost) {
        // Node counts a file as a test. That is right for a script of assertions, not for a file with no tests.
        const isScript = existsSync(outermost) && /\bassert\b/.test(readFileSync(outermost, "utf8"));
        if (failed) file.status = "failed";
        else if (isScript && !readFileSync(outermost, "utf8").includes("node:test"))
          file.assertionResults.push({ ancestorTitles: [], title: "", status: "passed" });
      } else if (data.details?.type !== "suite" || skipped || (failed && error?.failureType !== "subtestsFailed")) {
        file.assertionResults.push({
          ancestorTitles: titles.slice(0, data.nesting),
          title: data.name,
          status: skipped ? "pending" : failed ? "failed" : "passed",
          failureMessages: failed ? [explain(error).slice(0, 4000)] : [],
        });
      }
    }
  }
  yield JSON.stringify({ testResults: [...files.values()] });
}

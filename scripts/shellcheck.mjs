import { findFiles, runOrExit, sourceFolders } from "./project.mjs";
import { condaProgram } from "./tools/conda.mjs";

const scripts = findFiles([...sourceFolders, "examples", "scripts", "test", "bench"], /\.sh$/);
runOrExit(condaProgram("shellcheck", "shellcheck=0.11.0"), [".ci/run", ...scripts]);
console.log(`shellcheck: ${scripts.length + 1} scripts are clean`);

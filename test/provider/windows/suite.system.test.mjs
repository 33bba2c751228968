import { describe } from "node:test";
import { needs } from "../../rigs/requirements.mjs";
import { prepareWindows, windowsRig } from "../../rigs/windows.mjs";
import { hostSuite } from "../suite/index.mjs";

// Each session starts a PowerShell, which makes the whole suite take several minutes.
const parts = process.env.WHOLE_HOST_SUITE ? undefined : ["lifecycle", "rollback"];

describe("Windows", needs(prepareWindows), () => hostSuite(windowsRig(), parts));

import { describe } from "node:test";
import { needs } from "../../rigs/requirements.mjs";
import { prepareWindows, windowsRig } from "../../rigs/windows.mjs";
import { hostSuite } from "../suite/index.mjs";

describe("Windows", needs(prepareWindows), () => hostSuite(windowsRig()));

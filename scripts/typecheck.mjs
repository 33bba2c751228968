// Checks the source and the examples. The examples import the package by its name, so it is built first.
import { installAndBuild, tsc } from "./project.mjs";

installAndBuild();
tsc("--project", "tsconfig.json");

// Loading its 72 modules one by one took a fifth of a short run.
export * from "yaml";

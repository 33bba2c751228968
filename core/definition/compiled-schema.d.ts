// The build writes this module: FORMAT_SCHEMA as compiled by ajv, with unknown fields reported too.
import type { ValidateFunction } from "ajv";

export const validate: ValidateFunction;

/** For JSON, YAML and TOML alike. Their parsers recurse, and so does much that reads their values. */
export const MAX_DEPTH = 500;

export const TOO_DEEP = `this is nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it.`;

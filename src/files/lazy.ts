import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** A package that is loaded on first use, so that a server which does not need it starts without it. */
export function lazyPackage<Module>(name: string): () => Module {
  let loaded: Module | undefined;
  return () => {
    loaded ??= require(name) as Module;
    return loaded;
  };
}

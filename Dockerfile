# The stdio server with the local-ai provider. Models and documents are mounts: see docs/providers/local-ai.md.

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY scripts/build.js scripts/build.js
COPY src src
RUN npm ci
# The two runtimes become dependencies, and what only the build needed goes.
RUN npm pkg delete devDependencies peerDependencies peerDependenciesMeta scripts \
 && npm install --no-audit --no-fund node-llama-cpp@3.21.1 @fugood/whisper.node@1.1.1
# This image has no GPU drivers.
RUN rm -rf node_modules/@node-llama-cpp/*-cuda* node_modules/@node-llama-cpp/*-vulkan \
           node_modules/@fugood/*-cuda node_modules/@fugood/*-vulkan

FROM node:24-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY descriptions descriptions
COPY schemas schemas
RUN mkdir /models /documents && chown node /models
USER node
ENV TOOLTRIAL_CACHE=/models TOOLTRIAL_GPU=off
# This makes it the root for audio too.
WORKDIR /documents
ENTRYPOINT ["node", "/app/dist/cli/bin.js", "--stdio", "--provider", "local-ai"]
CMD ["--model", "standard", "--rag-dir", "/documents", "--whisper-model", "hf:openai/whisper-tiny"]

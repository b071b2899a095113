ARG BUILD_IMAGE=node:24-bookworm
ARG RUN_IMAGE=node:24-bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3 esbuild
COPY LICENSE tsconfig*.json ./
COPY scripts scripts
COPY src src
# Everything but SQLite's native module is in the bundle.
RUN npm run build \
 && mkdir -p /app/node_modules \
 && cp -r dist package.json LICENSE /app/ \
 && cp --parents -r node_modules/bindings node_modules/file-uri-to-path node_modules/better-sqlite3/package.json \
      node_modules/better-sqlite3/LICENSE node_modules/better-sqlite3/lib \
      node_modules/better-sqlite3/build/Release/better_sqlite3.node /app/

FROM ${RUN_IMAGE}
# Workspaces need git.
RUN command -v git || (apt-get update -qq && apt-get install -y -qq --no-install-recommends git && rm -rf /var/lib/apt/lists/*)
COPY --from=build /app /app
RUN ln -s /app/dist/toolreel.js /usr/local/bin/toolreel && install -d -o node -g node /project && install -d -m 1777 /data
# The journal is all that replay writes, so the root and the recordings can be read-only.
ENV TOOLREEL_HOST=0.0.0.0 TOOLREEL_DATA_DIR=/data
VOLUME /data
WORKDIR /project
USER 1000:1000
EXPOSE 8700
HEALTHCHECK --interval=2s --timeout=3s --start-period=10s --retries=5 \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TOOLREEL_PORT ?? 8700}/_toolreel/health`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["toolreel"]
CMD ["replay"]

# The team Core. docs/server.md says how to run it.
FROM node:22-bookworm-slim

WORKDIR /opt/loopgrid
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts && npm cache clean --force
COPY . .
# Built as root, so that the server cannot change its own code.
RUN node launch/loopgrid.cjs --version \
  && ln -s /opt/loopgrid/launch/loopgrid.cjs /usr/local/bin/loopgrid \
  && install -d -m 700 -o node -g node /home/node/.loopgrid /home/node/.loopgrid/core

USER 1000:1000
ENV HOME=/home/node
VOLUME /home/node/.loopgrid/core
EXPOSE 8000
# It refuses to start until it is given TLS files or --behind-tls-proxy.
ENTRYPOINT ["loopgrid", "serve", "--host", "0.0.0.0"]

# docker build --file deploy/Dockerfile --tag waldo .
FROM golang:1.26-bookworm AS build
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
WORKDIR /waldo
COPY . .
RUN make install PREFIX=/opt/waldo

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 1000 --create-home waldo && install --directory --owner waldo /models
COPY --from=build /opt/waldo /opt/waldo
ENV PATH=/opt/waldo/bin:$PATH HF_HOME=/models
USER 1000
ENTRYPOINT ["waldo"]

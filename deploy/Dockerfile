FROM python:3.14-slim-trixie
COPY . /src
RUN pip install --no-cache-dir -c /src/requirements.txt "/src[postgres,redis,s3]" \
    && useradd --create-home --home-dir /data tachisto
USER tachisto
ENV TACHISTO_HOME=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"
ENTRYPOINT ["tachisto"]
CMD ["serve", "--host", "0.0.0.0"]

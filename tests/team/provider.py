"""An OpenID Connect provider on loopback, which signs in whoever `claims` names."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

CLIENT = "codefix"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        from joserfc.jwk import RSAKey

        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, {"kid": "only"})
        self.claims = {}
        self.grants = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def secrets_for(self, page):
        return f"""[auth]
redirect_uri = "{page}/oauth2callback"
cookie_secret = "{secrets.token_hex()}"
client_id = "{CLIENT}"
client_secret = "{secrets.token_hex()}"
server_metadata_url = "{self.url}/.well-known/openid-configuration"
"""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        provider, asked = self.server, urlsplit(self.path)
        if asked.path == "/authorize":
            query, code = dict(parse_qsl(asked.query)), secrets.token_hex()
            provider.grants[code] = provider.claims | {"nonce": query["nonce"]}
            self.send_response(302)
            self.send_header(
                "Location", f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            )
            self.end_headers()
        elif asked.path == "/keys":
            self._json({"keys": [provider.key.as_dict(private=False)]})
        else:
            routes = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            self._json({"issuer": provider.url} | {name: provider.url + path for name, path in routes.items()})

    def do_POST(self):
        from joserfc import jwt

        provider, now = self.server, int(time.time())
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        claims = {"iss": provider.url, "aud": CLIENT, "sub": "1", "iat": now, "exp": now + 600}
        token = jwt.encode({"alg": "RS256", "kid": "only"}, claims | provider.grants.pop(form["code"]), provider.key)
        self._json({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def _json(self, value):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

// The auth-provider "oidc": an ID token, which a refresh token renews.
import { readFileSync, writeFileSync } from "node:fs";
import { parseDocument } from "../../core/bundled/yaml";
import { asArray, asString, dig, parseJson } from "../../core/json";
import { proxyFor } from "../../net/proxy";
import type { AuthProvider, User } from "../kubeconfig-file";
import { Connection, type Request, type Response } from "./connection";
import { type Credential, hasExpired, invalidUser, loginFailed } from "./credential";

export class OidcProvider {
  constructor(
    private config: AuthProvider["config"],
    private readonly user: User,
  ) {}

  async credential(): Promise<Credential> {
    const stored = credentialOf(this.config["id-token"]);
    if (stored.token && !hasExpired(stored)) return stored;

    const answer = await this.refresh();
    const token = asString(dig(answer, "id_token"));
    if (!token) throw loginFailed(this.user, "the identity provider gave no id_token");
    const refreshToken = asString(dig(answer, "refresh_token"));
    const renewed = { "id-token": token, ...(refreshToken && { "refresh-token": refreshToken }) };
    this.config = { ...this.config, ...renewed };
    this.store(renewed);
    return credentialOf(token);
  }

  private async refresh(): Promise<unknown> {
    const refreshToken = this.setting("refresh-token");
    const id = this.setting("client-id");
    const secret = this.config["client-secret"] ?? "";
    const endpoint = await this.tokenEndpoint();
    const post = (fields: Record<string, string>, authorization?: string) => {
      const headers = { "content-type": "application/x-www-form-urlencoded", ...(authorization && { authorization }) };
      const form = new URLSearchParams({ grant_type: "refresh_token", refresh_token: refreshToken, ...fields });
      return this.send(endpoint, { method: "POST", headers, body: form.toString() });
    };

    // Providers take the client's name in one of two places, and kubectl tries both.
    let response = await post({}, `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`);
    if (response.status !== 200) response = await post({ client_id: id, ...(secret && { client_secret: secret }) });
    const answer = parseJson(response.body);
    if (response.status === 200) return answer;
    const reason = asString(dig(answer, "error")) ?? "no reason";
    const failure = (response.status ?? 0) >= 500 ? loginFailed : invalidUser;
    throw failure(this.user, `${endpoint} answered its refresh-token with ${response.status}: ${reason}`);
  }

  private async tokenEndpoint(): Promise<string> {
    const url = `${this.setting("idp-issuer-url").replace(/\/$/, "")}/.well-known/openid-configuration`;
    const { status, body } = await this.send(url, { method: "GET" });
    const endpoint = asString(dig(parseJson(body), "token_endpoint"));
    if (!endpoint) throw loginFailed(this.user, `${url} answered ${status}, with no token_endpoint`);
    return endpoint;
  }

  private send(url: string, request: Request): Promise<Response> {
    if (!URL.canParse(url)) throw invalidUser(this.user, `its identity provider's address is not a URL: ${url}`);
    const connection = new Connection({
      server: url,
      caFile: this.config["idp-certificate-authority"],
      caData: this.config["idp-certificate-authority-data"],
      proxyUrl: proxyFor(new URL(url), undefined)?.href,
    });
    return connection.send(url, request);
  }

  private setting(name: string): string {
    const value = this.config[name];
    if (!value) throw invalidUser(this.user, `it has no valid id-token, and no ${name} to get one with`);
    return value;
  }

  /** A refresh token may serve only once, so keeping the new one to ourselves would log the user out of kubectl. */
  private store(tokens: Readonly<Record<string, string>>): void {
    const { file, name } = this.user;
    if (!file) return;
    try {
      const document = parseDocument(readFileSync(file, "utf8"), { uniqueKeys: false });
      const index = asArray(dig(document.toJS(), "users")).findIndex((user) => String(dig(user, "name")) === name);
      const config = ["users", index, "user", "auth-provider", "config"];
      for (const [key, token] of Object.entries(tokens)) document.setIn([...config, key], token);
      writeFileSync(file, document.toString({ lineWidth: 0 }));
    } catch (error) {
      const why = (error as NodeJS.ErrnoException).code ?? "its YAML cannot be edited";
      throw invalidUser(this.user, `its new tokens cannot be written to ${file}: ${why}`);
    }
  }
}

/** The cluster checks the token. Only its expiry is read here. */
function credentialOf(token: string | undefined): Credential {
  const claims = parseJson(Buffer.from(token?.split(".")[1] ?? "", "base64url"));
  const seconds = dig(claims, "exp");
  return { token, expiry: typeof seconds === "number" ? seconds * 1000 : 0 };
}

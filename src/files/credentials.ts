/** docs/providers/workspace.md lists these. */
const CREDENTIAL_FILES = [
  /\.env$/,
  /\/\.env\.(?!([^/]*\.)?(example|sample|template|dist)$)[^/]*$/,
  /\/(\.envrc|\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.git-credentials|\.?credentials\.json)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[\w-]*$|\.(pem|key|p12|pfx)$/,
  /\/\.ssh\/|\/(\.aws\/credentials|\.docker\/config\.json|\.kube\/config)$/,
];

/** Whether a full path is that of a well-known file of secrets, which no tool hands to a model. */
export function holdsCredentials(file: string): boolean {
  const path = file.replaceAll("\\", "/").toLowerCase();
  return CREDENTIAL_FILES.some((pattern) => pattern.test(path));
}

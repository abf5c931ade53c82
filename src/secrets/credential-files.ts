// What a file's name says about whether it holds credentials. secretlint has rules for content alone.

import type { Suspicion } from './credentials.ts';

const DATA = String.raw`(\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|sh))?`;

const VAULT_NAMES = [
  String.raw`\.env(rc|[._-].*)?|.*\.env(\..*)?|\.flaskenv|\.dev\.vars(\..*)?|\.renviron`,
  String.raw`[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.dockercfg|\.s3cfg|\.boto|\.my\.cnf`,
  String.raw`\.pg_service\.conf|\.mylogin\.cnf|\.passwd-s3fs|\.authinfo|rclone\.conf|kaggle\.json|token\.(pickle|pkl)`,
  String.raw`(key|keystore|signing)\.properties|(.*_)?access_?keys\.csv|rootkey\.csv|.*\.publishsettings`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)[\w-]*|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|secrets?|token)`,
  String.raw`.*\.tfvars(\.json)?|.*\.tfstate(\.backup)?|(.*\.)?kubeconfig${DATA}|\.vault[_-](token|pass\w*)${DATA}`,
  String.raw`(.*[._-])?(secrets?|credentials?|creds|token|passwords?|api[_-]?keys?)(\.(local|dev|prod\w*|staging))?${DATA}`,
  String.raw`client_secret.*\.json|.*service[_-]?account.*\.json`,
];
const OLD_COPY = '(~|[._-](bak|backup|old|orig|save|swp))?';
const VAULT = new RegExp(`(^|/)(${VAULT_NAMES.join('|').replaceAll('.*', '[^/]*')})${OLD_COPY}$`, 'i');
/** These hold credentials too often to need a name beside the value, and too seldom to be withheld unread. */
const KEY_FILES =
  /(^|\/)(([\w-]+(?<!cache|pub|public)[._-])?(key(\.txt)?|keys\.(json|ya?ml|toml)|cookies?\.(txt|json))|auth\.json|\.auth\/[^/]+|storage-?state\.json)$/i;
const IN_VAULT_FOLDER = /(^|\/)(\.(ssh|aws|gnupg|kube)|\.?secrets)\//i;
const TEMPLATE = /[._-](example|sample|template|tpl|dist|defaults?|schema)(\.\w+)?$|\.pub$/i;
const CODE = /\.([cm]?[jt]sx?|pyi?|rb|php|go|rs|java|kt|cs|swift|[ch](pp)?|cc|ipynb)$/i;
const ASSET = /\.(map|md|rst|html|css|svg|class)$/i;
const SETTINGS =
  /(^|\/)(\.[\w-]+|[^/]*(config|settings|secret|cred|local|env|key|token|auth)[^/]*|hosts|inventory)$|\.(ya?ml|toml|ini|cfg|conf|cnf|properties|hcl)$/i;
const RECORDS = /\.(json[5c]?|xml|plist)$/i;
const TRANSLATIONS =
  /(^|\/)(_?locales?|i18n|l10n|lang|translations)\/([a-z]{2}([_-]\w+)?\/[^/]+|[a-z]{2}([_-]\w+)?)\.(json|ya?ml|properties|js|php)$/i;
const TESTS = /(^|\/)(tests?|__tests__|specs?)\/|(^|[/._-])(test|spec)s?[._-][^/]*$/i;

/** Such as `.env` or `server.pem`, but not a template such as `.env.example`, or code such as `secrets/load.py`. */
export const isCredentialFile = (path: string): boolean =>
  (VAULT.test(path) || IN_VAULT_FOLDER.test(path)) &&
  !TEMPLATE.test(path) &&
  !CODE.test(path) &&
  !ASSET.test(path) &&
  !TRANSLATIONS.test(path);

export const isCredentialFolder = (path: string): boolean => IN_VAULT_FOLDER.test(`${path}/`);

/** A cache has too many files to read them all. */
export const isSuspectInCache = (path: string): boolean =>
  isCredentialFile(path) || KEY_FILES.test(path) || /\.(properties|ya?ml|ini)$/.test(path);

export const isCode = (path: string): boolean => CODE.test(path);

export function suspicionOf(path: string): Suspicion {
  if (TRANSLATIONS.test(path)) return 'translations';
  if (isCredentialFile(path)) return 'vault';
  if (KEY_FILES.test(path)) return 'keys';
  if (TESTS.test(path) && CODE.test(path)) return 'tests';
  if (SETTINGS.test(path)) return 'settings';
  return RECORDS.test(path) ? 'records' : 'text';
}

/** Two kinds of file have such a name whether or not they hold anything private, and programs need them. */
export function hasOnlyPublicContent(path: string, text: string): boolean {
  if (/(^|\/)\.npmrc$/.test(path)) return !/(token|auth|password|key)\w*\s*=(?!\s*"?\$\{)|:\/\/[^/\s]*@/i.test(text);
  return /\.(pem|key)$/.test(path) && /BEGIN (CERTIFICATE|PUBLIC KEY)/.test(text) && !text.includes('PRIVATE KEY');
}

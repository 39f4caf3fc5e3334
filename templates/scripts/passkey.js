// Making a passkey, and signing with it. The browser remembers public keys only to spare the owner a second prompt.
const ES256 = -7;
const STORAGE_KEY = "evalspec-passkeys";

// WebAuthn refuses an IP address. In a frame, the page around it could hide what is signed.
const passkeysWork =
  isSecureContext && /^https?:$/.test(location.protocol) && !/^[\d.]+$|:/.test(location.hostname) &&
  window.top === window && "PublicKeyCredential" in window;

const randomBytes = () => crypto.getRandomValues(new Uint8Array(32));

// A list of {id, owner, point}, the last used first.
function rememberedKeys() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY)).filter(key => Array.isArray(key.id) && Array.isArray(key.point));
  } catch {
    return [];
  }
}

function rememberKey(key) {
  const others = rememberedKeys().filter(other => `${other.id}` !== `${key.id}` || other.owner !== key.owner);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([key, ...others]));
  } catch {
    // With no storage, the key is recovered at each signing.
  }
}

const descriptorOf = id => ({ type: "public-key", id: Uint8Array.from(id) });

// Gives the public key. The user id is random, since a passkey would overwrite an earlier one with the same id.
async function makePasskey(owner) {
  const credential = await navigator.credentials.create({
    publicKey: {
      rp: { name: "Model sign-off" },
      user: { id: randomBytes(), name: owner, displayName: owner },
      challenge: randomBytes(),
      pubKeyCredParams: [{ type: "public-key", alg: ES256 }],
      authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
      excludeCredentials: rememberedKeys().filter(key => key.owner === owner).map(key => descriptorOf(key.id)),
    },
  });
  const point = arrayOf(credential.response.getPublicKey()).slice(-65);
  rememberKey({ id: arrayOf(credential.rawId), owner, point });
  return point;
}

async function assertionOf(challenge, allowCredentials = []) {
  const publicKey = { challenge: Uint8Array.from(challenge), allowCredentials, userVerification: "required" };
  const { rawId, response } = await navigator.credentials.get({ publicKey });
  const [der, authenticatorData, clientData] = [response.signature, response.authenticatorData, response.clientDataJSON].map(arrayOf);
  // The signature is a DER sequence of two integers, whose bytes are also those of SSH's mpints.
  const [r, s] = [der.slice(4, 4 + der[3]), der.slice(6 + der[3])];
  const hash = await hashOf("SHA-256", [...authenticatorData, ...(await hashOf("SHA-256", clientData))]);
  return { id: arrayOf(rawId), r, s, authenticatorData, clientData, possibleKeys: recoverKeys(r, s, hash) };
}

// An assertion does not hold the public key, but only two keys fit it. A remembered key or a second assertion tells which.
async function signWithPasskey(namespace, text, owner, beforeSecondPrompt) {
  const challenge = await dataToSign(namespace, text);
  const assertion = await assertionOf(challenge);
  if (!suitsOpenSsh(challenge, assertion.clientData)) throw new Error("its signatures are in a form that cannot be checked");
  const among = points => assertion.possibleKeys.find(point => points.some(other => `${other}` === `${point}`));
  let point = among(rememberedKeys().map(key => key.point));
  if (!point) {
    beforeSecondPrompt();
    point = among((await assertionOf(randomBytes(), [descriptorOf(assertion.id)])).possibleKeys);
  }
  if (!point) throw new Error("the passkey is of a kind that cannot sign a report");
  rememberKey({ id: assertion.id, owner, point });
  return { point, signature: armouredSignature(namespace, point, assertion) };
}

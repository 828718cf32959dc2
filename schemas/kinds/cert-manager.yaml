# spec.secretName is no reference: it names the Secret that cert-manager writes.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Certificate.cert-manager.io
versions: [v1]
references:
- to: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
  qualified: true
  paths:
  - spec/issuerRef/name
- to: [Secret]
  paths:
  - spec/keystores/jks/passwordSecretRef/name
  - spec/keystores/pkcs12/passwordSecretRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Issuer.cert-manager.io
versions: [v1]
references:
- to: [Secret]
  paths:
  - spec/ca/secretName
  - spec/acme/externalAccountBinding/keySecretRef/name
  - spec/acme/solvers/dns01/acmeDNS/accountSecretRef/name
  - spec/acme/solvers/dns01/akamai/{accessToken,clientSecret,clientToken}SecretRef/name
  - spec/acme/solvers/dns01/azureDNS/clientSecretSecretRef/name
  - spec/acme/solvers/dns01/cloudDNS/serviceAccountSecretRef/name
  - spec/acme/solvers/dns01/cloudflare/apiKeySecretRef/name
  - spec/acme/solvers/dns01/cloudflare/apiTokenSecretRef/name
  - spec/acme/solvers/dns01/digitalocean/tokenSecretRef/name
  - spec/acme/solvers/dns01/rfc2136/tsigSecretSecretRef/name
  - spec/acme/solvers/dns01/route53/accessKeyIDSecretRef/name
  - spec/acme/solvers/dns01/route53/secretAccessKeySecretRef/name
  - spec/vault/auth/appRole/secretRef/name
  - spec/vault/auth/clientCertificate/secretName
  - spec/vault/auth/kubernetes/secretRef/name
  - spec/vault/auth/tokenSecretRef/name
  - spec/vault/{caBundle,clientCert,clientKey}SecretRef/name
  - spec/venafi/cloud/apiTokenSecretRef/name
  - spec/venafi/{ngts,tpp}/credentialsRef/name
  - spec/venafi/tpp/caBundleSecretRef/name
- to: [ServiceAccount]
  paths:
  - spec/acme/solvers/dns01/route53/auth/kubernetes/serviceAccountRef/name
  - spec/vault/auth/{aws,kubernetes}/serviceAccountRef/name
- to: [Gateway.gateway.networking.k8s.io]
  qualified: true
  paths:
  - spec/acme/solvers/http01/gatewayHTTPRoute/parentRefs/name
---
# Its Secrets lie in cert-manager's own namespace, which a build does not know.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterIssuer.cert-manager.io
versions: [v1]
clusterScoped: true
references: []

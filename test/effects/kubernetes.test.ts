import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of Kubernetes tools', () => {
  assertEffects({
    'cloud.delete': [
      'kubectl --context prod delete namespace payments',
      'k -n shop delete pvc --all',
      'kubectl drain node-1 --ignore-daemonsets',
      'kubectl apply --prune -f k8s -l app=web',
      'kubectl replace --force -f pod.yaml',
      'kubectl scale deploy web --replicas 0',
      'helm uninstall shop',
      'helmfile -e staging destroy',
      'argocd app delete shop',
      'flux uninstall',
      'eksctl delete cluster --name shop',
      'velero backup delete nightly',
      'istioctl x uninstall --purge',
    ],
    'cloud.apply': [
      'kubectl apply -n production -f app.yaml',
      'kubectl config use-context eks-prod && kubectl apply -f app.yaml',
      'helm upgrade --install shop ./chart -f values-prod.yaml',
    ],
    'secret.read': [
      'kubectl get secret db -o yaml',
      'kubectl get secrets -A -ojson',
      'kubectl get secret/db -o jsonpath="{.data.password}" | base64 -d',
      'kubectl config view --raw',
    ],
    'git.discard': ['kubectl exec -n shop web -c app -- git reset --hard'],
    harmless: [
      'kubectl get secrets -n production',
      'kubectl get secret -o jsonpath="{.items[*].metadata.name}"',
      'kubectl delete -f app.yaml --dry-run=client',
      'kubectl --context kind-dev delete ns shop',
      'kubectl auth can-i delete pods',
      'kubectl apply -f k8s/products.yaml',
      'kubectl rollout status deploy/web -n prod',
      'kubectl scale deploy web --replicas=3',
      'kubectl exec -it web -- sh',
      'helm upgrade shop ./chart -n prod --dry-run',
      'helm template shop ./chart -f values-prod.yaml',
      'kind delete cluster',
    ],
  });
});

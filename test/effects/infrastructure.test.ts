import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of infrastructure as code', () => {
  assertEffects({
    'cloud.delete': [
      'terraform -chdir=infra destroy',
      'tofu apply -destroy',
      'terragrunt run-all destroy',
      'terragrunt run --all -- destroy',
      'terraform state rm aws_s3_bucket.assets',
      'terraform workspace delete staging',
      'pulumi destroy --yes',
      'npx aws-cdk destroy --all',
      'sls remove',
      'vagrant destroy -f',
      'nomad job stop -purge shop',
    ],
    'cloud.apply': [
      'terraform apply -auto-approve',
      'terraform apply tfplan',
      'echo yes | terraform apply',
      'terraform force-unlock 1',
      'pulumi up -y',
      'cdk deploy --require-approval never',
      'sam deploy --no-confirm-changeset',
      'sst deploy --stage production',
      'ansible-playbook -i inventories/prod site.yml',
    ],
    'system.power': ['ansible all -m shell -a "reboot"'],
    harmless: [
      'terraform plan -destroy -out=tfplan',
      'terraform apply -var env=dev -var-file dev.tfvars',
      'terraform destroy -help',
      'terraform state rm -dry-run a.b',
      'terraform state list',
      'pulumi preview',
      'pulumi destroy --preview-only',
      'cdk diff',
      'sls deploy --stage dev',
      'ansible all -m ping',
      'ansible all -a uptime',
      'ansible-playbook -i prod site.yml --check',
    ],
  });
});

/* The policy `weir`: agents that start from `rule`, and learn when to be bolder or meeker.
 *
 * The price of a late request (alpha) follows the volume's own allowance, so nothing is tuned by
 * hand. Inputs are ratios and means, and a lender is paid for what guests get from its own
 * channels, so neither fades as tenants are added. Wear and credit are kept outside the network. */
#ifndef WEIR_POOL_RESIDUAL_PPO_H
#define WEIR_POOL_RESIDUAL_PPO_H

#include "pool/policy/agents.h"

extern const struct scheme residual_ppo_scheme;

#endif

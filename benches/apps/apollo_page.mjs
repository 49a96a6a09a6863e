/* global document */

import { ApolloClient, HttpLink, InMemoryCache, gql } from "@apollo/client";

const client = new ApolloClient({ link: new HttpLink({ uri: "/graphql" }), cache: new InMemoryCache(), devtools: { enabled: false } });
const { data } = await client.query({ query: gql("query Teas { teas { name } }") });
for (const { name } of data.teas) document.body.appendChild(document.createElement("p")).append(name);
